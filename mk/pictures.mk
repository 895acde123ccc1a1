# The picture of the PTX reads it with the simulator's parser.
$(BUILD)/cudalab: $(call objects,runner/sim/ptx)
