site_name: jaxmarl-social
site_description: Cooperation and conflict between learning agents, in pure JAX
use_directory_urls: false  # The built site also opens from a folder, without a server.

theme:
  name: material
  font: false  # An open page fetches nothing from other hosts.
  features: [navigation.tabs, navigation.indexes, navigation.prune, navigation.footer, content.code.copy, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: teal}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal}

# `games/*` stands for the pages of that folder that are not named here.
nav:
  - Home: index.md
  - Tutorials: [tutorials/first-run.md, tutorials/own-method.md, tutorials/games-alone.md, tutorials/*]
  - Guides:
      - guides/index.md
      - Train: [guides/configuration.md, guides/who-plays.md, guides/run-folder.md, guides/pretrained.md]
      - Judge: [guides/evaluation.md, guides/tournaments.md, guides/comparison.md]
      - Extend:
          - guides/game.md
          - guides/grid-game.md
          - guides/wrapper.md
          - guides/mechanism.md
          - guides/network.md
          - guides/hooks.md
          - guides/learner.md
          - guides/payments.md
      - Scale up: [guides/gpu.md, guides/cluster.md]
      - Connect: [guides/python.md, guides/interop.md, guides/melting-pot.md]
      - Games: [games/*]
      - Methods: [methods/*]
      - More: [guides/*, architecture.md, credits.md]
  - Reference:
      - reference/index.md
      - Jobs: [reference/jobs/*]
      - Games: [reference/games/*]
      - Wrappers: [reference/wrappers/*]
      - Learners: [reference/learners/*]
      - Hooks: [reference/hooks/*]
      - Networks: [reference/networks/*]
      - Evaluators: [reference/evaluators/*]
      - reference/experiments.md
      - Python: [reference/python/*]
      - Details: [reference/details/*]
      - limits.md
  - Results and speed:
      - results/index.md
      - results/baselines.md
      - results/prisoners-dilemma.md
      - results/dilemmas.md
      - results/commons.md
      - results/collecting.md
      - results/in-the-matrix.md
      - results/sanctions.md
      - results/melting-pot-real.md
      - results/institutions.md
      - results/incentives.md
      - results/*
      - results/defaults.md
      - results/pairs.md
      - Speed: [results/speed.md, results/speed-commands.md, results/speed-gpu.md]

hooks: [manual/hooks.py]
watch: [manual, jaxmarl_social]
extra_css: [site.css]

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_root_toc_entry: false
            show_source: false
            separate_signature: true
            show_signature_annotations: true
            docstring_section_style: list
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}

markdown_extensions:
  - admonition
  - attr_list
  - md_in_html
  - tables
  - toc: {permalink: true}
  - pymdownx.highlight
  - pymdownx.superfences

validation:
  nav: {omitted_files: warn}
  links: {anchors: warn, unrecognized_links: warn, absolute_links: warn}
