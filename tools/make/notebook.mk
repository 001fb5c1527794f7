# Notebooks. Their tools go in .tools/notebook, not in the user's cache.
export GPUKIT_NOTEBOOK_HOME ?= $(CURDIR)/.tools/notebook
NOTEBOOKS ?= $(wildcard notebooks/*.ipynb)
SETUP += setup-notebook

.PHONY: notebook execute-notebooks

setup-notebook: build

notebook: setup-vulkan build
	bin/gpukit notebook notebooks

# For one: make execute-notebooks NOTEBOOKS=notebooks/tour.ipynb
execute-notebooks: setup-vulkan build
	bin/gpukit notebook execute $(NOTEBOOKS)
