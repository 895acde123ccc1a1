$(BUILD)/cudalab $(BUILD)/unit-tests: $(call objects,runner/site)
