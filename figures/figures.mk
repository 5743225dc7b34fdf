# COREL, BRODATZ and AERIAL name folders of the papers' kinds of image. Without them, the samples stand in.
FIGURE_OPTIONS = $(if $(COREL),--corel "$(COREL)") $(if $(BRODATZ),--brodatz "$(BRODATZ)") $(if $(AERIAL),--aerial "$(AERIAL)")

.PHONY: figures
figures: $(PEERS)
	@$(PYTHON) -m figures $(FIGURE_OPTIONS)
