package yarn

import (
	"context"
	"fmt"

	"github.com/gostream/gostream/internal/engine/cluster"
	"github.com/gostream/gostream/internal/hadooprpc"
	"github.com/gostream/gostream/internal/plan"
)

// Where Kerberos is on, the user's ticket stays on the client. The job runs on tokens:
//
//	client           gets delegation tokens for HDFS, its key server and the ResourceManager, and submits them with the job
//	ResourceManager  renews them until the job ends, and adds one for its scheduler
//	master           finds them in its container's token file, and starts workers with all but YARN's own
const (
	schedulerTokenKind = "YARN_AM_RM_TOKEN"
	managerTokenKind   = "RM_DELEGATION_TOKEN"
)

// managerConfig returns how to call the ResourceManagers' port for clients.
func managerConfig(managers plan.ResourceManagers, login *hadooprpc.Login) hadooprpc.Config {
	return hadooprpc.Config{
		Addresses: managers.Addresses, Protocol: clientProtocol, Login: login, TokenKind: managerTokenKind, Principal: managers.Principal,
	}
}

// addTokens adds the job's tokens to the master's ContainerLaunchContextProto, and reports whether some of them are
// borrowed from whoever started this client, such as Oozie. Those must not be cancelled when the job ends.
func (c *client) addTokens(ctx context.Context, to hadooprpc.Message, launch cluster.Launch) (_ hadooprpc.Message, borrowed bool, _ error) {
	if !c.login.Kerberos {
		return to, false, nil
	}
	tokens, err := c.login.Credentials()
	if err != nil {
		return nil, false, err
	}
	tokens = tokens.Without(schedulerTokenKind, "mapreduce.job") // those of the application that this client runs in
	borrowed = len(tokens.Tokens) > 0
	managers := launch.Job.Cluster.YARN.Managers
	renewer := managers.Principal.At(ctx, managers.Addresses[0])
	if err := launch.Files.AddTokens(ctx, &tokens, renewer); err != nil {
		return nil, false, err
	}
	// With this one the master lists the cluster's nodes.
	if err := c.manager.AddDelegationToken(ctx, &tokens, renewer); err != nil {
		return nil, false, fmt.Errorf("ResourceManager: %w", err)
	}
	return to.Bytes(launchTokens, tokens.Encode()), borrowed, nil
}

// masterTokens returns the token that the ResourceManager made for this attempt,
// and the part of a worker's ContainerLaunchContextProto that has its tokens.
func masterTokens(ctx context.Context, login *hadooprpc.Login) (scheduler *hadooprpc.Token, forWorkers hadooprpc.Message, err error) {
	if scheduler, err = login.Token(ctx, schedulerTokenKind); err != nil {
		return nil, nil, err
	}
	if scheduler == nil {
		return nil, nil, fmt.Errorf("the file that %s names has no %s", hadooprpc.TokenFileVariable, schedulerTokenKind)
	}
	tokens, err := login.Credentials()
	return scheduler, hadooprpc.Message{}.Bytes(launchTokens, tokens.Without(schedulerTokenKind, managerTokenKind).Encode()), err
}
