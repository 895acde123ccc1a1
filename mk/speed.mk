# The wait after a save, how much of the course the first look covers, and what is recorded on a card.
.PHONY: bench-wait bench-first-looks bench-libraries bench-targets bench-generation record-launches record-programs

# These four need a GPU and the toolkit, and no build of cudalab.
bench-libraries:
	checks/bench/libraries.py $(BUILD)/libraries

bench-generation:
	checks/bench/generation.py $(BUILD)/generation

record-launches:
	checks/bench/record_launches.py $(BUILD)/launches

record-programs:
	checks/programs/computed/record.sh $(BUILD)/computed $(JOBS)

bench-targets: all
	checks/bench/targets.sh $(BUILD)/cudalab

bench-wait: all
	checks/bench/wait.sh $(BUILD)

bench-first-looks: all $(BUILD)/first-looks
	$(BUILD)/first-looks $(JOBS)

$(BUILD)/first-looks: $(BUILD)/obj/checks/bench/first_looks.o $(RUNNER_OBJECTS) $(SIM_OBJECTS) $(BASE_OBJECTS)
	@echo "LINK $@"
	@$(LINK) $^ $(shell tools/pkg-config --libs $(PACKAGES)) -lm -ldl -pthread -o $@
