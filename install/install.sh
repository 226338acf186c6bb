#!/usr/bin/env bash
# Install camop as a service on Raspberry Pi OS, or with `remove` take it off again. See docs/install.md.
set -euo pipefail
cd "$(dirname "$0")/.."
[[ $EUID == 0 ]] || exec sudo --preserve-env=PIP_INDEX_URL "$PWD/install/install.sh" "$@"

readonly home=/var/lib/camop venv=/opt/camop/venv releases=/opt/camop/releases units=/etc/systemd/system
readonly owner=${SUDO_USER:-root}
umask 022

fail() { echo "$1" >&2; exit 1; }
booted() { [[ -d /run/systemd/system ]]; }  # false while an image is being prepared

install_packages() {
    local wanted=(python3-venv python3-numpy libasound2-data avahi-daemon)
    apt-get update -qq || echo "The package lists are not fresh." >&2
    if apt-cache show python3-picamera2 &>/dev/null; then
        wanted+=(python3-picamera2)
    else
        echo "This system offers no picamera2, so only USB and network cameras will work." >&2
    fi
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${wanted[@]}" >/dev/null
}

# NumPy stays the system's, which picamera2 was built against: the lock leaves it out.
install_program() {
    local pip=("$venv/bin/pip" --quiet --disable-pip-version-check) wheels
    [[ $(cat "$venv/release" 2>/dev/null) == "$1" ]] || /usr/bin/python3 -m venv --clear --system-site-packages "$venv"
    echo "$1" >"$venv/release"
    "${pip[@]}" install --no-deps --only-binary :all: -r "requirements/$1.lock"
    wheels=$(mktemp -d)
    "${pip[@]}" wheel --no-deps -w "$wheels" .
    if ! cmp -s "$wheels"/camop-*.whl "$venv/camop.whl"; then
        "${pip[@]}" install --no-deps --force-reinstall "$wheels"/camop-*.whl
        mv "$wheels"/camop-*.whl "$venv/camop.whl"
        rm -f "$releases/current"  # or an older deploy would hide what has just been installed
    fi
    rm -r "$wheels"
    install -m 755 install/camop /usr/local/bin/camop
}

# The service may write its home, but never its program.
install_user() {
    id camop &>/dev/null || useradd --system --user-group --home-dir "$home" --shell /usr/sbin/nologin camop
    [[ $owner == root ]] || usermod -aG camop,audio,dialout,video "$owner"
    install -d -o camop -g camop -m 2770 "$home"
    install -d -o "$owner" -m 755 "$releases"
}

install_service() {
    install -D -m 644 -t /etc/udev/rules.d install/70-camop.rules
    install -m 644 -t "$units" install/camop.service install/camop-poweroff.{path,service}
    systemctl --quiet enable camop.service camop-poweroff.path
    if booted; then
        udevadm control --reload
        udevadm trigger --action=add --subsystem-match=tty --subsystem-match=block
        systemctl daemon-reload
        systemctl restart camop.service camop-poweroff.path
    fi
}

install_all() {
    local release
    release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    [[ -f requirements/$release.lock ]] || fail "camop installs on Bookworm and Trixie, not on ${release:-this}. Use plain \`make\` here."
    [[ $(getconf LONG_BIT) == 64 ]] || fail "camop needs the 64-bit Raspberry Pi OS. Write that to the card."
    [[ $owner != camop ]] || fail "The service runs as the user camop, so log in under another name."
    install_packages
    install_user
    install_program "$release"
    runuser -u camop -- /usr/local/bin/camop self-test
    install_service
    runuser -u camop -- /usr/local/bin/camop link
    echo "camop is installed, and starts at boot. Log in again, then run \`camop flash\` and \`camop doctor\`."
}

remove_all() {
    if booted; then systemctl stop camop.service camop-poweroff.path || true; fi
    systemctl --quiet disable camop.service camop-poweroff.path 2>/dev/null || true
    rm -rf /opt/camop /usr/local/bin/camop /etc/udev/rules.d/70-camop.rules "$units"/{camop.service,camop-poweroff.{path,service}}
    if booted; then systemctl daemon-reload; udevadm control --reload; fi
    echo "camop is removed. Faces, settings and recordings are kept. To erase them: sudo userdel -r camop"
}

if [[ ${1:-} == remove ]]; then remove_all; else install_all; fi
