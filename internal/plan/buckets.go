package plan

import "context"

// bucketKeys gets the keys of the job's buckets now, so that a dry run finds a fault in them, and the nodes need none of their own.
func (b *builder) bucketKeys(ctx context.Context) {
	if b.err != nil {
		return
	}
	secrets, warnings, err := b.job.Files.FetchKeys(ctx)
	b.check(LaunchError(err))
	for _, secret := range secrets {
		b.job.Secrets.Add(secret)
	}
	for _, warning := range warnings {
		b.warn("%s", warning)
	}
}
