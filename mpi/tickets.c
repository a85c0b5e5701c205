#include "mpi/tickets.h"

#include "core/log.h"

void tickets_open(const struct ranks *ranks, int taker, int takers, struct tickets *tickets) {
    *tickets = (struct tickets){MPI_WIN_NULL, taker, takers};
    if (takers == 1)
        return;
    int64_t *counter = NULL;
    MPI_Comm_set_errhandler(ranks->all, MPI_ERRORS_RETURN);
    int error = MPI_Win_allocate(sizeof *counter, sizeof *counter, MPI_INFO_NULL, ranks->all,
                                 (void *)&counter, &tickets->window);
    MPI_Comm_set_errhandler(ranks->all, MPI_ERRORS_ARE_FATAL);
    if (error == MPI_SUCCESS) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, ranks->rank, 0, tickets->window);
        *counter = 0;
        MPI_Win_unlock(ranks->rank, tickets->window);
    }
    ranks_reduce(ranks, &error, 1, MPI_INT, MPI_BOR);
    if (error != MPI_SUCCESS) {
        tickets->window = MPI_WIN_NULL;
        log_info("this MPI has no one-sided operations here, so the ranks take the scans in fixed "
                 "turns");
    }
}

static int64_t advance(struct tickets *tickets, int64_t count) {
    int64_t ticket = tickets->next;
    tickets->next += count * tickets->step;
    if (tickets->window != MPI_WIN_NULL) {
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, tickets->window);
        MPI_Fetch_and_op(&count, &ticket, MPI_INT64_T, 0, 0, MPI_SUM, tickets->window);
        MPI_Win_unlock(0, tickets->window);
    }
    return ticket;
}

int64_t tickets_take(struct tickets *tickets) {
    return advance(tickets, 1);
}

void tickets_discard(struct tickets *tickets, int64_t count) {
    advance(tickets, count);
}

void tickets_close(struct tickets *tickets) {
    if (tickets->window != MPI_WIN_NULL)
        MPI_Win_free(&tickets->window);
}
