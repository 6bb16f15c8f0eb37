// A program in another module, which fits the files that it is given.
package main

import (
	"fmt"
	"log"
	"os"

	"github.com/pongfit/pongfit/pipelines"
	"github.com/pongfit/pongfit/table"
)

func main() {
	job := pipelines.Job{Inputs: os.Args[1:]}
	err := job.Eval([]int64{1500}, false, func(_ *table.Model, size int64, seconds float64) error {
		_, err := fmt.Printf("%d bytes take %.2f µs\n", size, seconds*1e6)
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
}
