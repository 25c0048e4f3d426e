package run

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
	"github.com/ralph-box/ralph-box/internal/shared/event"
)

// deployedVersion returns "" if it cannot be told, which counts as new.
func (r *run) deployedVersion() string {
	v := r.Config.Verifier
	if v.Version == "" {
		return ""
	}
	header, isHeader := strings.CutPrefix(v.Version, "header:")
	isHeader = isHeader || !strings.Contains(v.Version, "/")
	address, _ := url.Parse(v.URL) // as the config has
	if other, err := address.Parse(v.Version); err == nil && !isHeader {
		address = other
	}
	ctx, cancel := context.WithTimeout(r.stopping, 30*time.Second)
	defer cancel()
	version := ""
	if request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil); err == nil {
		if response, err := http.DefaultClient.Do(request); err == nil {
			defer response.Body.Close()
			body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<20))
			if version = response.Header.Get(strings.TrimSpace(header)); !isHeader && response.StatusCode == http.StatusOK {
				version = strings.TrimSpace(string(body))
			}
		}
	}
	if version == "" {
		r.noticef(event.Warning, "verify.version (%s) gave no version, so the product counts as new", v.Version)
	} else if len(version) > 100 || version != text.Line(version, 100) {
		version = fmt.Sprintf("sha256:%.8x", sha256.Sum256([]byte(version)))
	}
	return version
}
