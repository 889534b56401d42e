project:
  type: website
  output-dir: _docs

website:
  title: corruptlabels
  search:
    collapse-after: 2
  page-navigation: true
  sidebar:
    style: docked
    collapse-level: 2

format:
  html:
    # The default theme and a local KaTeX need no network.
    theme: default
    html-math-method:
      method: katex
      url: /katex/
    css: styles.css
    toc: true
    code-overflow: wrap
    highlight-style: github
    grid:
      sidebar-width: 250px
      body-width: 950px
      margin-width: 200px

filters: [readme.lua, formulas.lua]
metadata-files: [sidebar.yml]
