// Package signer adds credentials that expire to the gateway's requests: those of AWS and of Google Cloud, which the
// vendors' own libraries find and renew, and a ChatGPT login. Every signer is safe for concurrent use.
package signer

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
)

// defaultAWSRegion is Claude Code's, for a user who has set none.
const defaultAWSRegion = "us-east-1"

// AWS signs requests for Amazon Bedrock.
type AWS struct {
	Region      string
	credentials aws.CredentialsProvider
}

// NewAWS reads the variables and files of AWS's own tools. It asks for no credentials yet.
func NewAWS(ctx context.Context) (*AWS, error) {
	found, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return nil, fmt.Errorf("read AWS's settings: %w", err)
	}
	return &AWS{Region: cmp.Or(found.Region, defaultAWSRegion), credentials: found.Credentials}, nil
}

// Sign adds a signature of version 4.
func (a *AWS) Sign(request *http.Request, body []byte) error {
	ctx := request.Context()
	credentials, err := a.credentials.Retrieve(ctx)
	if err != nil {
		return fmt.Errorf("get AWS credentials: %w", err)
	}
	sum := sha256.Sum256(body)
	hash := hex.EncodeToString(sum[:])
	return v4.NewSigner().SignHTTP(ctx, credentials, request, hash, "bedrock", a.Region, time.Now())
}
