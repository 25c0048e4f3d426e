// Package secret recognises the files and values that must not leave the host,
// and masks those values in text.
package secret

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	"github.com/ralph-box/ralph-box/internal/base/lazy"
	"github.com/ralph-box/ralph-box/internal/base/text"
)

const (
	// minValue is how long a value must be for its name to make it a secret.
	minValue = 16
	// minCredential is how long a key must be to be masked. Masking a shorter one would hit ordinary words.
	minCredential = 10

	mask = "[secret]"
)

var (
	secretFile = lazy.Regexp(`^(\.env.*|.+\.env|.+\.(key|p12|pfx|jks|keystore|tfvars)|id_(rsa|dsa|ecdsa|ed25519)|` +
		`\.(netrc|pypirc|pgpass|git-credentials|dev\.vars)|` +
		`(credentials|secrets?|service[-_]?account.*)\.(json|ya?ml|toml))$`)
	exampleFile = lazy.Regexp(`\.(example|sample|template|dist)$`)
	// Files of these names are secret only if they have such content.
	maybeSecretFile = lazy.Regexp(`^(\.npmrc|\.yarnrc\.yml|.+\.pem)$`)
	secretContent   = lazy.Regexp(`(?i)_auth|_password|npmAuth|PRIVATE KEY`)

	secretName = lazy.Regexp(`(?i)secret|token|passw|credential|private|auth($|[^o]|oriz)|(^|[_.-]|api|access)key`)
	// An address is no secret unless it has a login, a query or a long part in its path.
	plainURL   = lazy.Regexp(`^\w+://[\w.:-]+(/[\w.-]{0,15})*$`)
	jsonMember = lazy.Regexp(`"([^"]+)"\s*:\s*"([^"]*)"`)
	assignment = lazy.Regexp(`(?m)^[ \t]*(?:export )?"?([^\s="]+?)"?[ \t]*(?:=|: )[ \t]*` +
		`(?:"([^"\n]*)"|'([^'\n]*)'|(\S+))`)
)

// IsFile reports whether a file of the project's is one that holds secrets.
func IsFile(project folder.Dir, name string) bool {
	base := strings.ToLower(path.Base(name))
	if maybeSecretFile.MatchString(base) {
		file, _ := project.Read(name)
		return secretContent.Match(file.Data)
	}
	return secretFile.MatchString(base) && !exampleFile.MatchString(base)
}

// IsValue reports whether a variable's name and length mark its value as secret.
func IsValue(name, value string) bool {
	return len(value) >= minValue && secretName.MatchString(name) && !plainURL.MatchString(value)
}

// In returns the secret values that a file assigns, as in a .env file.
func In(data []byte) (values []string) {
	content, _ := text.Decode(data)
	for _, match := range assignment.FindAllStringSubmatch(content, -1) {
		if value := match[2] + match[3] + match[4]; IsValue(match[1], value) {
			values = append(values, value)
		}
	}
	return values
}

// InJSON returns the secret values in a JSON document, however it is laid out.
func InJSON(data []byte) (values []string) {
	for _, match := range jsonMember().FindAllSubmatch(data, -1) {
		if IsValue(string(match[1]), string(match[2])) {
			values = append(values, string(match[2]))
		}
	}
	return values
}

// A Set is the known secrets. The zero value is empty.
type Set []string

// With returns the set with more values, the longest first.
func (s Set) With(values ...string) Set {
	s = slices.DeleteFunc(slices.Concat(s, values), func(value string) bool {
		return len(value) < minCredential || strings.Contains(value, "\n")
	})
	slices.SortFunc(s, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(s)
}

// Mask replaces each secret in data, also where JSON has escaped it.
func (s Set) Mask(data []byte) []byte {
	for _, value := range s {
		escaped, _ := json.Marshal(value)
		data = bytes.ReplaceAll(data, escaped[1:len(escaped)-1], []byte(mask))
		data = bytes.ReplaceAll(data, []byte(value), []byte(mask))
	}
	return data
}

// Copy is io.Copy with the secrets masked.
func (s Set) Copy(to io.Writer, from io.Reader) (written int64, err error) {
	if len(s) == 0 {
		return io.Copy(to, from)
	}
	var held []byte // what may be the start of a secret
	piece := make([]byte, 64<<10)
	for {
		n, readErr := from.Read(piece)
		held = s.Mask(append(held, piece[:n]...))
		ready := len(held)
		if readErr == nil {
			ready = max(ready-len(s[0]), 0) // the first secret is the longest
		}
		if _, err := to.Write(held[:ready]); err != nil {
			return written, err
		}
		held = held[ready:]
		written += int64(ready)
		if readErr == io.EOF {
			return written, nil
		}
		if readErr != nil {
			return written, readErr
		}
	}
}
