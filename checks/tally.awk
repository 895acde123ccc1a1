# Passes "ok" and "FAILED" lines through, counts them, and fails unless some passed and none failed.
{ print; fflush() }
/^ok/ { passed++ }
/^FAILED/ { failed++ }
END {
    printf "%d passed, %d failed\n", passed, failed
    exit failed || !passed
}
