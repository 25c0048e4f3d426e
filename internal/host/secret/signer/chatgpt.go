package signer

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/tidwall/gjson"

	"github.com/ralph-box/ralph-box/internal/base/folder"
)

const (
	// loginFile is where Codex keeps a login, in its home folder.
	loginFile = "auth.json"
	// The address and the client are those with which Codex renews a login.
	renewalAddress = "https://auth.openai.com/oauth/token"
	codexClientID  = "app_EMoamEEZ73f0CkXaXp7hrann"
	// renewalMargin is how long before its end a token is renewed.
	renewalMargin = 5 * time.Minute
)

// tokenClient asks for new tokens.
var tokenClient = &http.Client{Timeout: 30 * time.Second}

// ChatGPT adds the token of a login that Codex has made in a home folder of ralph-box's. A refresh token works only
// once, so sharing the user's own login would log their Codex out.
type ChatGPT struct{ Home folder.Dir }

// ChatGPTIn returns the login that a state folder has or would have.
func ChatGPTIn(stateRoot folder.Dir) ChatGPT {
	return ChatGPT{Home: folder.Dir(stateRoot.Path("chatgpt"))}
}

// chatGPTLogin is the part of Codex's file that a ChatGPT login needs.
type chatGPTLogin struct {
	Tokens chatGPTTokens `json:"tokens"`
}

type chatGPTTokens struct {
	ID      string `json:"id_token"`
	Access  string `json:"access_token"`
	Refresh string `json:"refresh_token"`
	Account string `json:"account_id"`
}

// Exists reports whether a login has been made.
func (c ChatGPT) Exists() bool {
	_, err := os.Stat(c.Home.Path(loginFile))
	return err == nil
}

// TakeFrom replaces the login with the one that Codex has made in another home folder.
func (c ChatGPT) TakeFrom(home folder.Dir) error {
	tokens, err := ChatGPT{Home: home}.load()
	if err != nil {
		return err
	}
	return c.save(tokens)
}

// Sign adds the token, which it renews first if that is about to expire.
func (c ChatGPT) Sign(request *http.Request, _ []byte) error {
	tokens, err := c.load()
	if err == nil && expiresSoon(tokens.Access) {
		tokens, err = c.replace(tokens.Access)
	}
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+tokens.Access)
	if tokens.Account != "" {
		request.Header.Set("ChatGPT-Account-ID", tokens.Account)
	}
	return nil
}

// Renew replaces the token with which a refused request was signed.
func (c ChatGPT) Renew(refused *http.Request) error {
	_, err := c.replace(strings.TrimPrefix(refused.Header.Get("Authorization"), "Bearer "))
	return err
}

// replace renews the login, unless another request or another run has already replaced the old token.
func (c ChatGPT) replace(old string) (chatGPTTokens, error) {
	lock := flock.New(c.Home.Path("renewal.lock"))
	if err := lock.Lock(); err != nil {
		return chatGPTTokens{}, err
	}
	defer lock.Close()
	tokens, err := c.load()
	if err != nil || tokens.Access != old {
		return tokens, err
	}
	renewed, err := askForTokens(tokens.Refresh)
	if err != nil {
		return chatGPTTokens{}, fmt.Errorf("renew the ChatGPT login: %w", err)
	}
	tokens.Access = renewed.Access
	tokens.Refresh = cmp.Or(renewed.Refresh, tokens.Refresh)
	tokens.ID = cmp.Or(renewed.ID, tokens.ID)
	return tokens, c.save(tokens)
}

// askForTokens spends a refresh token. It cannot be cancelled, since an answer that is not read loses the login.
func askForTokens(refreshToken string) (chatGPTTokens, error) {
	body, _ := json.Marshal(map[string]string{ // strings always encode
		"client_id": codexClientID, "grant_type": "refresh_token", "refresh_token": refreshToken,
	})
	address := cmp.Or(os.Getenv("CODEX_REFRESH_TOKEN_URL_OVERRIDE"), renewalAddress)
	response, err := tokenClient.Post(address, "application/json", bytes.NewReader(body))
	if err != nil {
		return chatGPTTokens{}, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests {
		// The gateway waits out an error of this type, as it does one of the network.
		return chatGPTTokens{}, &url.Error{Op: "Post", URL: address, Err: errors.New(response.Status)}
	}
	var tokens chatGPTTokens
	if json.NewDecoder(response.Body).Decode(&tokens) != nil || tokens.Access == "" {
		return chatGPTTokens{}, fmt.Errorf("it has expired or was withdrawn (HTTP %d)", response.StatusCode)
	}
	return tokens, nil
}

func (c ChatGPT) load() (chatGPTTokens, error) {
	file, err := c.Home.Read(loginFile)
	if err != nil {
		return chatGPTTokens{}, err
	}
	var login chatGPTLogin
	if json.Unmarshal(file.Data, &login) != nil || login.Tokens.Access == "" {
		return chatGPTTokens{}, fmt.Errorf("%s holds no ChatGPT login", c.Home.Path(loginFile))
	}
	return login.Tokens, nil
}

func (c ChatGPT) save(tokens chatGPTTokens) error {
	data, err := json.Marshal(chatGPTLogin{Tokens: tokens})
	if err != nil {
		return err
	}
	return c.Home.WriteSecret(folder.File{Name: loginFile, Data: data})
}

// expiresSoon reads the end that a JSON Web Token states. A token that states none lasts until it is refused.
func expiresSoon(token string) bool {
	_, rest, _ := strings.Cut(token, ".")
	encoded, _, _ := strings.Cut(rest, ".")
	claims, _ := base64.RawURLEncoding.DecodeString(encoded)
	end := gjson.GetBytes(claims, "exp")
	return end.Exists() && time.Until(time.Unix(end.Int(), 0)) < renewalMargin
}
