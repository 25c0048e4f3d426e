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

func parseState(data []byte) (state visitState, err error) {
	if len(data) > 0 && json.Unmarshal(data, &state) != nil {
		err = errors.New("the saved browser state is damaged") // the decoder would quote it
	}
	return state, err
}

// NewVisit leaves Request with no cookie but those of state, which is from VisitState or empty.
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
		cookie.Value, cookie.Quoted = strings.Trim(c.Value, `"`), strings.HasPrefix(c.Value, `"`)
		if strings.HasPrefix(c.Domain, ".") {
			cookie.Domain = c.Domain
		}
		if c.Expires > 0 {
			cookie.Expires = time.Unix(int64(c.Expires), 0)
		}
		jar.SetCookies(&url.URL{Scheme: p.base.Scheme, Host: strings.TrimPrefix(c.Domain, ".")}, []*http.Cookie{cookie})
	}
	p.jar.Store(jar)
	return nil
}

// VisitState returns the visit's cookies and the product's localStorage. It is a secret.
func (b *Browser) VisitState(ctx context.Context) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, b.patience.step)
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
		if state.Storage, err = evaluate[[][2]string](ctx, b.tab, "stored", cdp.Empty{}); err != nil {
			return nil, fmt.Errorf("read the browser's localStorage: %w", err)
		}
	}
	return json.Marshal(state)
}

func (b *Browser) restore(ctx context.Context, state visitState) error {
	b.restored = state.Storage
	if len(state.Cookies) > 0 {
		if err := do(ctx, b.root, storage.SetCookies, storage.SetCookiesParams{Cookies: state.Cookies, BrowserContextID: b.visit}); err != nil {
			return err
		}
	}
	if len(state.Storage) == 0 {
		return nil
	}
	// Only a page of an origin can write its storage. The tab answers this request
	// itself, so that the product sees no visit and runs no script.
	home, _ := b.product.resolve("/")
	err := errors.Join(
		do(ctx, b.tab.session, fetch.Enable, fetch.EnableParams{}),
		do(ctx, b.tab.session, page.Navigate, page.NavigateParams{URL: home.String()}),
	)
	if err == nil {
		_, err = evaluate[bool](ctx, b.tab, "store", state.Storage)
	}
	return errors.Join(err,
		do(ctx, b.tab.session, page.Navigate, page.NavigateParams{URL: blankPage}),
		do(ctx, b.tab.session, fetch.Disable, cdp.Empty{}),
	)
}
