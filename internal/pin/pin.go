//go:build pin

// Package pin is never compiled. It keeps a recent genproto in go.mod, from where other modules take it.
//
// xitongsys/parquet-go asks for a genproto of 2020. Arrow asks for genproto/googleapis/rpc, which was split off later.
// Both hold the package rpc/status, so without the pin "go mod tidy" fails in every module that imports ours.
package pin

import _ "google.golang.org/genproto/protobuf/field_mask" // any package of the module would do
