# The slower tests of a shared machine. Both need root, and say so without it.
.PHONY: test-site test-slurm

test-site: test-slurm
	@if [ "$$(id -u)" != 0 ]; then echo "skipped: the test of several accounts needs root"; \
	else TEST_FILES=checks/site/accounts.sh checks/cli/run.sh $(BUILD) 1; fi

test-slurm: all
	checks/slurm/run.sh $(BUILD)
