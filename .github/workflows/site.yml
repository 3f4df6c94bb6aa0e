# Publishes the site on GitHub Pages. docs/site.md lists the two settings that a fork needs.
name: Publish the site

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: pip install ".[site]"
      - name: Build the site, with everything in teaching/pipelines and teaching/lessons
        shell: bash
        run: |
          shopt -s nullglob
          options=()
          for path in teaching/pipelines/*; do options+=(--pipelines "$path"); done
          if [ -d teaching/lessons ]; then options+=(--lessons teaching/lessons); fi
          pmkit site _site "${options[@]}"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _site

  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
