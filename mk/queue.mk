# Needs root and a GPU, so `make bench` leaves it out.
.PHONY: bench-crowd
bench-crowd: all
	checks/bench/crowd.sh $(BUILD)
