# shellcheck shell=bash
# Debian's packages, for the scripts that source this file.

# Installs the named packages, unless they are all there.
need_packages() {
  if dpkg --status "$@" >/dev/null 2>&1; then return; fi
  local as_root=()
  if [ "$(id -u)" != 0 ]; then as_root=(sudo); fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}
