# DATA holds bench/SET/images, bench/SET/truth and brodatz/; without it, mosaics are composed from the samples.
# RECIPE is a script with segment(image, k, smoothing), to stand in for our own Gabor + k-means.
# PARTS names the speed tables, or is `all`; `python -m benchmarks.speed --help` lists them.
PARTS ?= warm stages commands cores first-run growth recipes
BENCH_OPTIONS = $(if $(DATA),--data "$(DATA)") $(if $(RECIPE),--recipe "$(RECIPE)")

.PHONY: bench
bench: $(PEERS)
	@$(PYTHON) -m benchmarks.accuracy $(BENCH_OPTIONS)
	@$(if $(wildcard $(DATA)/scenes),$(PYTHON) -m benchmarks.scenes $(BENCH_OPTIONS))
	@$(if $(wildcard $(DATA)/scenes),$(PYTHON) -m benchmarks.shared_model --data "$(DATA)")
	@$(if $(wildcard $(DATA)/scenes),$(PYTHON) -m benchmarks.guided --data "$(DATA)")
	@$(PYTHON) -m benchmarks.confidence $(if $(DATA),--data "$(DATA)")
	@echo
	@$(PYTHON) -m benchmarks.speed $(BENCH_OPTIONS) $(PARTS)
	@$(PYTHON) -m benchmarks.memory $(if $(DATA),--plates "$(DATA)/brodatz")
