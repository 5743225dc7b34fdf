# DATA holds bench/, scenes/ and brodatz/. Without it, the constants are fitted to drawn images and no file is written.
.PHONY: calibrate
calibrate: $(PEERS)
	@$(PYTHON) -m calibration $(if $(DATA),--data "$(DATA)") $(ARGS)
