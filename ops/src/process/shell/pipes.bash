# shellcheck shell=bash
# Reports the first failure that a pipe hides, without changing what any command means, as `pipefail` would.
# It must run in bash 3.2. The arguments are $?, the pipe's codes, and $_, which comes last so that it keeps its value.
forge_check_pipe() {
    if [ "$1" = 0 ] && [ -z "${forge_told-}" ]; then
        shift
        while [ $# -gt 2 ]; do
            # 141 only says that the reader had had enough, as `head` does.
            if [ "$1" != 0 ] && [ "$1" != 141 ]; then
                printf '\033]forge-pipe;%s\007' "$1" >&87
                forge_told=yes
            fi
            shift
        done
    fi
}
exec 87>&2
trap '{ forge_check_pipe "$?" "${PIPESTATUS[@]-}" "$_"; } 2>/dev/null' DEBUG
