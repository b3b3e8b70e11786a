site_name: jaxmarl-social
site_description: Cooperation and conflict between learning agents, in pure JAX
use_directory_urls: false  # The built site also opens from a folder, without a server.

theme:
  name: material
  font: false  # An open page fetches nothing from other hosts.
  features: [navigation.tabs, navigation.indexes, navigation.footer, content.code.copy, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: teal}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal}

# `games/*` stands for the pages of that folder that are not named here.
nav:
  - Home: index.md
  - Tutorials: [tutorials/first-run.md, tutorials/*]
  - Guides: [guides/*, limits.md, architecture.md, credits.md]
  - Games: [games/*]
  - Methods: [methods/*]
  - Results and speed: [results/*]

hooks: [manual/navigation.py]

plugins:
  - search
  - mkdocstrings

markdown_extensions:
  - admonition
  - attr_list
  - tables
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences

validation:
  nav: {omitted_files: warn}
  links: {anchors: warn, unrecognized_links: warn, absolute_links: warn}
