# The instruction set. A fused multiply-add would change results, and errno or traps would stop loops from vectorising.
$(BUILD)/obj/runner/sim/isa/%.o: EXTRA_CFLAGS += -ffp-contract=off -fno-math-errno -fno-trapping-math -ftree-vectorize

ISA_SOURCES := $(call sources,runner/sim/ptx runner/sim/isa) $(addprefix runner/base/,alloc.c error.c text.c)
FORM_OBJECTS := $(filter-out %/record.o,$(call objects,checks/instructions))
$(BUILD)/unit-tests: $(FORM_OBJECTS)

$(BUILD)/instructions/record: $(patsubst %.c,$(BUILD)/obj/%.o,$(call sources,checks/instructions) $(ISA_SOURCES))
	@mkdir -p $(@D)
	@$(LINK) $^ -lm -ldl -o $@

$(BUILD)/instructions/forms.ptx: $(BUILD)/instructions/record checks/instructions/forms.txt
	$< ptx > $@.new && mv $@.new $@

$(BUILD)/instructions/forms.cubin: $(BUILD)/instructions/forms.ptx
	ptxas -arch=sm_90 $< -o $@

# Needs a GPU of compute capability 9.0. values.txt holds every result, for looking into a difference.
.PHONY: record-instructions
record-instructions: $(BUILD)/instructions/record $(BUILD)/instructions/forms.cubin
	$< run $(<D)/forms.cubin --values > $(<D)/values.txt
	$< run $(<D)/forms.cubin > $(<D)/recorded.txt
	mv $(<D)/recorded.txt checks/instructions/recorded.txt

FUZZ_SECONDS ?= 600

$(BUILD)/fuzz/ptx: checks/fuzz/ptx.c $(ISA_SOURCES) \
		$(wildcard runner/sim/ptx/*.h runner/sim/isa/*.h)
	@mkdir -p $(@D)/corpus
	@echo "CC $@"
	@clang $(PREPROCESS) -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all \
		$(filter %.c,$^) -lm -o $@

.PHONY: fuzz
fuzz: $(BUILD)/fuzz/ptx
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=10 -artifact_prefix=$(<D)/ \
		$(<D)/corpus checks/fuzz/seeds
