-- Formulas that stand side by side are set apart, so that a narrow page can stack them.
function Math(math)
  if math.mathtype ~= "DisplayMath" or not quarto.doc.is_format("html") then
    return nil
  end
  local parts = {}
  for part in (math.text:gsub(",%s*\\q?quad", ",\0") .. "\0"):gmatch("([^\0]*)\0") do
    table.insert(parts, pandoc.Math("DisplayMath", part))
  end
  return pandoc.Span(parts, { class = "formulas" })
end
