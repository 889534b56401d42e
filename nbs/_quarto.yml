project:
  type: website
  output-dir: _docs
  resources: [book/paper/explorer.js, tables.js]

website:
  title: corruptlabels
  navbar:
    pinned: true # so that the search is always in reach
    background: light
    collapse: false
  search: false # .ci/search.py adds Pagefind's
  page-navigation: true
  sidebar:
    title: false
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
      sidebar-width: 280px
      body-width: 950px
      margin-width: 200px

filters: [readme.lua, formulas.lua]
metadata-files: [sidebar.yml]
