package hadooprpc

import (
	"context"
	"fmt"
)

// Fields of the requests and responses in Security.proto.
const (
	delegationRenewer = 1
	delegationToken   = 1
)

// AddDelegationToken adds a token for the client's server to a job's credentials, unless this process logs in there
// with a token itself: then its own is to be passed on, since only Kerberos gets new ones. A token lasts a day
// as a rule, and the principal renewer may extend that to a week. A server with Kerberos off gives none.
func (c *Client) AddDelegationToken(ctx context.Context, to *Credentials, renewer string) error {
	login := c.config.Login
	if own, err := login.Token(ctx, c.config.TokenKind, c.tokenServices()...); own != nil || err != nil {
		return err
	}
	response, err := c.Call(ctx, "getDelegationToken", Message{}.Text(delegationRenewer, renewer))
	if err != nil {
		return fmt.Errorf("cannot get a token for the job: %w", err)
	}
	token := ParseToken(response.Message(delegationToken))
	if token.Service = c.config.TokenAlias; token.Service == "" {
		token.Service = login.TokenService(ctx, c.config.Addresses...)
	}
	if len(token.Identifier) > 0 {
		to.Add(token)
	}
	return response.Err()
}
