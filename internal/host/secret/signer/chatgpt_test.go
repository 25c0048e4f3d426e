package signer

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/folder"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

func tokenFor(life time.Duration) string {
	claims := fmt.Sprintf(`{"exp":%d}`, time.Now().Add(life).Unix())
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".signature"
}

// loginWith returns a login with an access token, whose renewals the handler answers.
func loginWith(t *testing.T, access string, renew http.HandlerFunc) ChatGPT {
	t.Helper()
	server := httptest.NewServer(renew)
	t.Cleanup(server.Close)
	t.Setenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE", server.URL)
	login := ChatGPT{Home: folder.Dir(t.TempDir())}
	Must(t, login.save(chatGPTTokens{Access: access, Refresh: "first", Account: "account"}))
	return login
}

func sign(login ChatGPT) (*http.Request, error) {
	request := httptest.NewRequest(http.MethodPost, "/", nil)
	return request, login.Sign(request, nil)
}

func TestEachRefreshTokenIsSpentOnce(t *testing.T) {
	var spent []string
	login := loginWith(t, tokenFor(time.Minute), func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		grant := gjson.GetBytes(body, "[grant_type,client_id]").Raw
		Equal(t, "the grant", grant, `["refresh_token","`+codexClientID+`"]`)
		spent = append(spent, gjson.GetBytes(body, "refresh_token").Str)
		fmt.Fprintf(w, `{"access_token":"access-%d","refresh_token":"refresh-%[1]d"}`, len(spent))
	})
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			request, err := sign(login)
			Equal(t, "the error", err, nil)
			Equal(t, "the token", request.Header.Get("Authorization"), "Bearer access-1")
			Equal(t, "the account", request.Header.Get("ChatGPT-Account-ID"), "account")
		})
	}
	all.Wait()

	refused, err := sign(login)
	Must(t, err, login.Renew(refused), login.Renew(refused))
	Equal(t, "spent", fmt.Sprint(spent), "[first refresh-1]")
	info, err := os.Stat(login.Home.Path(loginFile))
	Must(t, err)
	Equal(t, "the file's mode", info.Mode(), 0o600)
}

func TestTokenThatLastsIsNotRenewed(t *testing.T) {
	access := tokenFor(time.Hour)
	request, err := sign(loginWith(t, access, func(http.ResponseWriter, *http.Request) { t.Error("it was renewed") }))
	Must(t, err)
	Equal(t, "the token", request.Header.Get("Authorization"), "Bearer "+access)
}

func TestFailedRenewalKeepsTheLogin(t *testing.T) {
	for status, isTemporary := range map[int]bool{401: false, 400: false, 429: true, 503: true} {
		login := loginWith(t, tokenFor(0), func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) })
		_, err := sign(login)
		Contains(t, fmt.Sprint(err), "renew the ChatGPT login")
		_, isNetwork := errors.AsType[net.Error](err)
		Equal(t, fmt.Sprint("waited out after ", status), isNetwork, isTemporary)
		tokens, err := login.load()
		Must(t, err)
		Equal(t, "the refresh token", tokens.Refresh, "first")
	}
}
