package gateway

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"testing"

	"github.com/ralph-box/ralph-box/internal/host/secret/credential"
	"github.com/ralph-box/ralph-box/internal/shared/model"
	. "github.com/ralph-box/ralph-box/internal/test/testkit"
)

// A numberedSigner signs with a token whose number goes up at each renewal.
type numberedSigner struct {
	number  int
	failure error
}

func (s *numberedSigner) Sign(request *http.Request, _ []byte) error {
	request.Header.Set("Authorization", fmt.Sprint("Bearer renewable-token-", s.number))
	request.Header.Set("X-Amz-Security-Token", "the-session-token")
	return s.failure
}

func (s *numberedSigner) Renew(*http.Request) error {
	s.number++
	return nil
}

func signedBy(signer Signer) func(*Account) {
	return func(a *Account) {
		a.Secret = ""
		a.Signer = signer
	}
}

func TestRefusedTokenIsRenewedOnce(t *testing.T) {
	for accepted, want := range map[int]string{1: "200 " + question, 2: "401 "} {
		f := start(t, credential.OpenAIKey, func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Authorization") != fmt.Sprint("Bearer renewable-token-", accepted) {
				w.WriteHeader(http.StatusUnauthorized)
				return
			}
			body, _ := io.ReadAll(r.Body)
			_, _ = w.Write(body)
		}, signedBy(&numberedSigner{}))
		got := f.send(responses, question)
		Equal(t, "the answer", fmt.Sprint(got.status, " ", got.all()), want)
		Equal(t, "the status that is reported", f.reported().Status, got.status)
	}
}

func TestNoSecretComesBackInAnError(t *testing.T) {
	f := start(t, credential.OpenAIKey, func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprintf(w, `{"message":%q}`, fmt.Sprint(r.Header["Authorization"], r.Header["X-Amz-Security-Token"],
			r.Header["Proxy-Key"], r.Header["Team"]))
	}, signedBy(&numberedSigner{}), func(a *Account) {
		a.Header = http.Header{"Proxy-Key": {"Bearer the-proxys-own-key"}, "Team": {"blue"}}
	})
	Lacks(t, f.send(responses, question).all(), "renewable-token", "session-token", "own-key")
	Equal(t, "the message", f.reported().Trouble.Message, "[Bearer [key]] [[key]] [Bearer [key]] [blue]")
}

func TestLoginThatCannotSignIsToldFromAnOutage(t *testing.T) {
	for want, failure := range map[model.TroubleKind]error{
		model.Refused: errors.New("the session has expired"),
		model.Outage:  fmt.Errorf("renew: %w", &net.OpError{Op: "dial", Err: errors.New("no route")}),
	} {
		f := start(t, credential.OpenAIKey, forbid(t), signedBy(&numberedSigner{failure: failure}))
		Lacks(t, f.send(responses, question).all(), failure.Error())
		Equal(t, "the trouble", *f.reported().Trouble, model.Trouble{Kind: want, Message: failure.Error()})
	}
}

func TestBoxCannotChooseWhoPaysOrWhatIsSigned(t *testing.T) {
	f := start(t, credential.OpenAIKey, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.Header) })
	got := f.send(responses, question, "X-Api-Key", f.placeholder, "X-Amz-Target", "chosen",
		"X-Goog-User-Project", "chosen", "ChatGPT-Account-ID", "chosen", "Session-Id", "kept").all()
	Contains(t, got, "kept")
	Lacks(t, got, "chosen")
}

func TestAccountThatMayNotBeUsedIsUsedForNothing(t *testing.T) {
	f := start(t, credential.OAuthToken, forbid(t))
	f.MayUse = func(*Account) error { return errors.New("not for you") }
	for _, route := range []string{messages, "GET /v1/models"} {
		Contains(t, f.send(route, question).all(), "not for you")
	}

	f = start(t, credential.APIKey, forbid(t), func(a *Account) {
		a.Route = func(string) (*url.URL, error) { return nil, errors.New("another project") }
	})
	Contains(t, f.send(messages, question).all(), "another project")
}
