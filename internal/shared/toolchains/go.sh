# shellcheck shell=sh source-path=SCRIPTDIR
# go.sh MINIMUM; it may be empty.
# shellcheck source=lib.sh
. /etc/ralph-box/lib.sh
wanted=$1

version() { go env GOVERSION | sed 's/^go//; s/ .*//'; }
fits() { printf '%s\n' "$wanted" "$(version)" | sort -C -V; }

# The go command fetches and verifies other releases of itself.
download() {
	release=$wanted
	case $release in *.*.* | *rc*) ;; *) release=$release.0 ;; esac
	root=$(GOTOOLCHAIN=go$release GOMODCACHE=$work/modules go env GOROOT) || return
	case $root in "$work"/*) ;; *) return 1 ;; esac # too old to know GOTOOLCHAIN
	mv "$root" /opt/go-release
	ln -sf /opt/go-release/bin/go /opt/go-release/bin/gofmt "$(dirname "$(command -v go)")"
}

[ -z "$wanted" ] || fits || download || unavailable go "$(version)"
printf '\nCGO_ENABLED=1\nCC=gcc\nCXX=g++\n' >>"$(go env GOROOT)/go.env"
installed Go "$(version)"

# A box starts from this build cache. Without it each new one, the clean box
# above all, would compile the standard library first.
echo 'module seed' >go.mod
echo 'package seed; import (_ "encoding/json"; _ "net/http/httptest"; "testing"); func TestSeed(*testing.T) {}' >seed_test.go
export GOCACHE=/opt/ralph-box/seed/.cache/go-build GOTOOLCHAIN=local
{ go test . && go vet .; } || warn "Go's build cache could not be filled, so the first gates are slow"
