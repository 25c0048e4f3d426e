# shellcheck shell=bash disable=SC2154
# The programs that with-ssh-engine gives its command. It sets run (its folder),
# init (the first process of its namespaces) and outer (the way to the current engine).

remote_host=ssh://remote@127.0.0.1:2222

remote() {
	env -u DOCKER_CONTEXT -u DOCKER_TLS_VERIFY -u DOCKER_CERT_PATH \
		PATH="$run/bin:$PATH" DOCKER_HOST=$remote_host docker "$@"
}

# inside runs a command in the engine's namespaces, where a process id cannot name one of the machine's.
inside() { nsenter --target "$init" --mount --pid "$@"; }

await_engine() {
	local deadline=$((SECONDS + 120))
	until remote version >/dev/null 2>&1; do
		if ((SECONDS > deadline)) || [[ ! -e /proc/$init ]]; then
			echo "the engine behind ssh did not start; see $run/log" >&2
			return 1
		fi
		sleep 0.2
	done
}

ssh() {
	exec nsenter --net="/proc/$init/root/run/net" /usr/bin/ssh -F /dev/null -i "$run/user_key" \
		-o IdentitiesOnly=yes -o IdentityAgent=none \
		-o BatchMode=yes -o StrictHostKeyChecking=yes -o UserKnownHostsFile="$run/known_hosts" "$@"
}

load_image() {
	local id
	id=$("${outer[@]}" docker image inspect --format '{{.Id}}' "${1:?usage: load-image NAME}")
	[[ $(remote image inspect --format '{{.Id}}' "$1" 2>/dev/null) != "$id" ]] || return 0
	"${outer[@]}" docker save "$1" | remote load --quiet >&2
	remote image prune --force >/dev/null # what had the name before
}

descendants() {
	local child
	for child in $(inside pgrep --parent "$1"); do echo "$child" && descendants "$child"; done
}

drop_connections() {
	local sessions
	mapfile -t sessions < <(descendants "$(<"$run/sshd.pid")")
	((${#sessions[@]} == 0)) || inside kill -KILL "${sessions[@]}" 2>/dev/null || true # one may have ended by itself
}

restart_engine() {
	local boot shell
	[[ ${1:-} =~ ^(TERM|KILL)$ ]] || { echo "usage: restart-engine TERM|KILL" >&2 && return 2; }
	boot=$(<"$run/boot.pid")
	shell=$(inside pgrep --parent "$boot")
	inside kill "-$1" "$(inside pgrep --oldest --parent "$shell")"
	while [[ $(<"$run/boot.pid") == "$boot" ]]; do sleep 0.1; done
	await_engine
}
