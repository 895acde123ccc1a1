.PHONY: test-slurm

test-slurm: all
	checks/slurm/run.sh $(BUILD)
