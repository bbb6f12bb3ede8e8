site_name: sequence-env
site_description: A fast, exact reinforcement-learning environment for the board game Sequence
use_directory_urls: false # so that site/index.html opens from the disk
hooks: [scripts/site_pages.py]

nav:
  - Home: index.md
  - The game:
      - rules.md
      - variants.md
      - play.md
      - records.md
  - Learning:
      - api.md
      - environments.md
      - openspiel.md
      - training.md
      - speed.md
  - Bots:
      - bots.md
      - arena.md
  - Reference:
      - glossary.md
      - reference/commands.md
      - reference/game.md
      - reference/environments.md
      - reference/records.md
      - reference/bots.md
      - reference/training.md
      - reference/arena.md
  - Contributing:
      - development.md
      - recipes.md
      - kernels.md

# `make docs` is strict, so each of these fails the build.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # The site loads nothing from elsewhere.
  features: [content.code.copy, navigation.sections, navigation.top, toc.follow]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: teal }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal }

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } } # as GitHub's

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            docstring_options: { warn_missing_types: false, returns_multiple_items: false }
            docstring_section_style: list
            filters: ["!^_"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
            show_symbol_type_toc: true
