package signer

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"

	"github.com/tidwall/gjson"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

// Google adds an access token for Google Cloud.
type Google struct {
	// Project is the one that the credentials name, if any.
	Project      string
	quotaProject string
	tokens       oauth2.TokenSource
}

// NewGoogle finds the Application Default Credentials. It asks for no token yet.
func NewGoogle(ctx context.Context) (*Google, error) {
	// The library keeps the context for each later renewal.
	ctx = context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, tokenClient)
	found, err := google.FindDefaultCredentials(ctx, "https://www.googleapis.com/auth/cloud-platform")
	if err != nil {
		return nil, err
	}
	quotaProject := gjson.GetBytes(found.JSON, "quota_project_id").Str
	return &Google{
		Project:      found.ProjectID,
		quotaProject: cmp.Or(os.Getenv("GOOGLE_CLOUD_QUOTA_PROJECT"), quotaProject),
		tokens:       found.TokenSource,
	}, nil
}

// Sign adds the token.
func (g *Google) Sign(request *http.Request, _ []byte) error {
	token, err := g.tokens.Token()
	if err != nil {
		return fmt.Errorf("get a token for Google Cloud: %w", err)
	}
	token.SetAuthHeader(request)
	if g.quotaProject != "" {
		request.Header.Set("X-Goog-User-Project", g.quotaProject)
	}
	return nil
}
