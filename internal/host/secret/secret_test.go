package secret

import (
	"strings"
	"testing"
	"testing/iotest"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func TestIsFile(t *testing.T) {
	dir := t.TempDir()
	Files{
		".npmrc":     "//host/:_authToken=x",
		"web/.npmrc": "fund=false",
		"key.pem":    "-----BEGIN PRIVATE KEY-----",
		"ca.pem":     "CERTIFICATE",
	}.Write(t, dir)
	for name, want := range map[string]bool{
		".env": true, "api/.env.local": true, "prod.env": true, "tls/server.key": true,
		"id_ed25519": true, ".npmrc": true, "key.pem": true,
		".env.example": false, "id_ed25519.pub": false, "web/.npmrc": false, "ca.pem": false, "environment.js": false,
	} {
		Equal(t, name, IsFile(folder.Dir(dir), name), want)
	}
}

func TestIn(t *testing.T) {
	const file = "\ufeffAUTH_URL=http://localhost:3000/api\nAUTHOR=somebody-0123456789\nDEBUG=\n" +
		"export API_KEY=first-0123456789ab # mine\r\nDB_PASSWORD='second 0123456789'\r\nTOKEN=short\r\n" +
		"MONKEY=not-secret-0123456789\r\n" +
		"//host/:_authToken=third-0123456789ab\r\n  \"client_secret\": \"fourth-0123456789\",\r\n"
	Equal(t, "values", strings.Join(In([]byte(file)), "|"),
		"first-0123456789ab|second 0123456789|third-0123456789ab|fourth-0123456789")
}

func TestMasking(t *testing.T) {
	set := Set{}.With("0123456789", `0123456789<"long">`, "key")
	Equal(t, "JSON", string(set.Mask([]byte(`{"text":"key 0123456789\u003c\"long\"\u003e"}`))),
		`{"text":"key [secret]"}`)

	var out strings.Builder
	_, err := Set{}.With("0123456789").Copy(&out, iotest.OneByteReader(strings.NewReader("a 0123456789 b 012345678")))
	Must(t, err)
	Equal(t, "a stream in pieces", out.String(), "a [secret] b 012345678")
}
