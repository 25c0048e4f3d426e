package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/storage"
)

// A visitState is what keeps a user logged in.
type visitState struct {
	Cookies []*network.CookieParam `json:"cookies"`
	Storage [][2]string            `json:"local_storage"` // keys with their values
}

func parseState(data []byte) (visitState, error) {
	var state visitState
	if len(data) > 0 && json.Unmarshal(data, &state) != nil {
		return state, errors.New("the saved browser state is damaged") // the decoder's error could quote a secret
	}
	return state, nil
}

// NewVisit replaces the cookies that Request sends with those in state, which comes from VisitState or is
// empty.
func (p *Product) NewVisit(state []byte) error {
	saved, err := parseState(state)
	if err != nil {
		return err
	}
	jar, _ := cookiejar.New(nil)
	for _, c := range saved.Cookies {
		if c == nil {
			continue
		}
		cookie := &http.Cookie{Name: c.Name, Path: c.Path, Secure: c.Secure}
		// A browser keeps the quotes as part of the value.
		cookie.Value = strings.Trim(c.Value, `"`)
		cookie.Quoted = strings.HasPrefix(c.Value, `"`)
		if strings.HasPrefix(c.Domain, ".") {
			cookie.Domain = c.Domain
		}
		if c.Expires > 0 {
			cookie.Expires = time.Unix(int64(c.Expires), 0)
		}
		origin := &url.URL{Scheme: p.base.Scheme, Host: strings.TrimPrefix(c.Domain, ".")}
		jar.SetCookies(origin, []*http.Cookie{cookie})
	}
	p.jar.Store(jar)
	return nil
}

// VisitState returns the visit's cookies and the product's localStorage. It is a secret.
func (b *Browser) VisitState(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, b.timeouts.step)
	defer cancel()
	jar, err := call(ctx, b.root, storage.GetCookies, storage.GetCookiesParams{BrowserContextID: b.visit})
	if err != nil {
		return nil, fmt.Errorf("read the browser's cookies: %w", err)
	}
	state := visitState{Storage: b.restored}
	for _, c := range jar.Cookies {
		state.Cookies = append(state.Cookies, &network.CookieParam{
			Name: c.Name, Value: c.Value, Domain: c.Domain, Path: c.Path, Secure: c.Secure,
			HTTPOnly: c.HTTPOnly, SameSite: c.SameSite, Expires: cdp.TimeSinceEpoch(max(c.Expires, 0)),
		})
	}
	if shown, err := url.Parse(b.tab.status().document.url); err == nil && b.product.owns(shown) {
		if state.Storage, err = evaluate[[][2]string](ctx, b.tab, "readStorage", cdp.Empty{}); err != nil {
			return nil, fmt.Errorf("read the browser's localStorage: %w", err)
		}
	}
	return json.Marshal(state)
}

// restore puts saved cookies and localStorage into the visit.
func (b *Browser) restore(ctx context.Context, state visitState) error {
	b.restored = state.Storage
	if len(state.Cookies) > 0 {
		cookies := storage.SetCookiesParams{Cookies: state.Cookies, BrowserContextID: b.visit}
		if err := do(ctx, b.root, storage.SetCookies, cookies); err != nil {
			return err
		}
	}
	if len(state.Storage) == 0 {
		return nil
	}
	// Only a page of an origin can write its storage. The tab answers this request
	// itself, so that the product sees no visit and runs no script.
	home, _ := b.product.resolve("/")
	s := b.tab.session
	interceptErr := do(ctx, s, fetch.Enable, fetch.EnableParams{})
	openErr := do(ctx, s, page.Navigate, page.NavigateParams{URL: home.String()})
	err := errors.Join(interceptErr, openErr)
	if err == nil {
		_, err = evaluate[bool](ctx, b.tab, "writeStorage", state.Storage)
	}
	leaveErr := do(ctx, s, page.Navigate, page.NavigateParams{URL: blankPage})
	releaseErr := do(ctx, s, fetch.Disable, cdp.Empty{})
	return errors.Join(err, leaveErr, releaseErr)
}
