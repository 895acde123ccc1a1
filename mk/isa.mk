# The instruction set. A fused multiply-add would change results, and errno would stop loops from vectorising.
$(BUILD)/obj/runner/sim/isa/%.o: EXTRA_CFLAGS += -ffp-contract=off -fno-math-errno -ftree-vectorize
