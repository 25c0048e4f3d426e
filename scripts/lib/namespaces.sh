# shellcheck shell=bash
# Runs a test engine in mount and PID namespaces that end with the script, so that neither its
# processes nor what it writes at fixed paths reach the machine. Needs common.sh.

# claim_dir DIR makes a folder for an engine's data, which must be root's own.
claim_dir() {
	[[ $EUID == 0 ]] || fail "this needs root" 2
	umask 022 && mkdir -p "$1"
	[[ ! -L $1 && -O $1 ]] || fail "$1 is not root's own"
}

# enter_namespaces DIR [--net] SCRIPT ARGUMENT... starts the script again, as PID 1 of new namespaces.
enter_namespaces() { exec flock "$1" unshare --mount --propagation slave --pid --kill-child --mount-proc "${@:2}"; }

# isolate DIR keeps /var/lib there, and throws away what is written to /etc and /run.
isolate() {
	local path resolver
	resolver=$(cat /etc/resolv.conf) # may be a link into /run
	for path in /run /dev/shm /var/cache /var/log; do mount -t tmpfs -o mode=755 tmpfs "$path"; done
	chmod 1777 /dev/shm
	rm -rf "${1:?}/etc" && mkdir -p "$1"/{etc/{upper,work},lib}
	mount --bind "$1/lib" /var/lib
	mount -t overlay -o "lowerdir=/etc,upperdir=$1/etc/upper,workdir=$1/etc/work" overlay /etc
	rm -f /etc/resolv.conf && echo "$resolver" >/etc/resolv.conf
	mount --make-rshared /
}

# await WHAT COMMAND... tries a command until it succeeds.
await() {
	local deadline=$((SECONDS + 90))
	until "${@:2}" >/dev/null 2>&1; do
		((SECONDS < deadline)) || fail "$1 did not start"
		sleep 0.2
	done
}

# certify NAME SUBJECT EXTENSION... writes NAME.pem and NAME.key here, and ca.pem the first time.
certify() {
	local key=(-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes)
	[[ -e ca.pem ]] || openssl req -x509 "${key[@]}" -days 2 -subj /CN=test-ca -keyout ca.key -out ca.pem
	openssl req -new "${key[@]}" -subj "$2" -keyout "$1.key" |
		openssl x509 -req -CA ca.pem -CAkey ca.key -CAcreateserial -days 2 \
			-extfile <(printf '%s\n' "${@:3}") -out "$1.pem"
} 2>/dev/null
