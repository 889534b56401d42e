-- The README stands one folder above the notebooks that it links to.
function Link(link)
  if quarto.doc.is_format("gfm") and link.target:match("^[%w_/]+%.ipynb") then
    link.target = "nbs/" .. link.target
  end
  return link
end

-- GitHub reads an image's alt text from its description.
function Image(image)
  if quarto.doc.is_format("gfm") and image.attributes["fig-alt"] then
    return pandoc.Image(image.attributes["fig-alt"], image.src)
  end
end
