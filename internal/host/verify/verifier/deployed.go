package verifier

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/ralph-box/ralph-box/internal/base/text"
	"github.com/ralph-box/ralph-box/internal/host/command"
)

const (
	versionTimeout = 30 * time.Second
	maxVersion     = 100 // characters; a longer one is replaced by its hash
)

// deployedVersion asks a deployed product for its version, as verify.version says. It returns "" if that
// cannot be told, which counts as a new version.
func deployedVersion(cmd *command.Command) string {
	settings := cmd.Config.Verifier
	if settings.Version == "" {
		return ""
	}
	version := fetchVersion(cmd.Ctx, settings.URL, settings.Version)
	switch {
	case version == "":
		cmd.Warnf("verify.version (%s) gave no version, so the product counts as new", settings.Version)
	case len(version) > maxVersion || version != text.Line(version, maxVersion):
		version = fmt.Sprintf("sha256:%.8x", sha256.Sum256([]byte(version)))
	}
	return version
}

// fetchVersion reads a header of the product's page, or the body of another page. where names either.
func fetchVersion(ctx context.Context, product, where string) string {
	header, isHeader := strings.CutPrefix(where, "header:")
	isHeader = isHeader || !strings.Contains(where, "/")
	address, _ := url.Parse(product) // which the config has checked
	if page, err := address.Parse(where); err == nil && !isHeader {
		address = page
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return ""
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	if isHeader || response.StatusCode != http.StatusOK {
		return response.Header.Get(strings.TrimSpace(header))
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
	return strings.TrimSpace(string(body))
}
