package task

// reserveName takes every name for free, since no cluster puts several workers on a Mac.
func reserveName(string) (release func(), ok bool) { return func() {}, true }
