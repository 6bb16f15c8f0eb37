! Known traffic for 2 ranks, through the module that MODULE names.
program traffic
  use MODULE
  implicit none
#ifdef HAS_TYPES
  type(MPI_Request) :: request
#else
  integer :: request
#endif
  integer :: rank, error
  double precision :: numbers(10), sums(10)
  numbers = 1
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 0) then
    call MPI_Send(numbers, 5, MPI_DOUBLE_PRECISION, 1, 3, MPI_COMM_WORLD, error)
  else
    call MPI_Irecv(numbers, 10, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, request, error)
    call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  end if
  call MPI_Allreduce(numbers, sums, 10, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
  if (nint(sums(10)) /= 2) stop 1
end program
