# Passes "ok" and "FAILED" lines through, counts them, and fails unless some passed and none failed.
{ print; fflush() }
/^ok/ { passed++ }
/^skip/ { skipped++ }
/^FAILED/ { failed++ }
END {
    printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
    exit failed || !passed
}
