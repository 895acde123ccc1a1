.PHONY: bench-grading
bench-grading: all
	checks/bench/grading.sh $(BUILD)/cudalab
