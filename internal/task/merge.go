package task

import "context"

// runMerge joins the files of several maps into one. It runs no command, and adds nothing to the job's output.
func (a *attempt) runMerge(ctx context.Context) (err error) {
	id := a.spec.ID
	a.result.MapOutput, err = a.exchange.MergeFiles(ctx, a.spec.MapOutputs, a.options.Staging, id.Task, id.Try, a.showProgress)
	return err
}

func (a *attempt) showProgress(done, total int64) {
	a.monitor.total.Store(total)
	a.monitor.done.Store(done)
}
