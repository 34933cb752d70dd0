#include "profilers/logs/write_behind.h"

#include "remote/core/files.h"

enum { JOBS = 32 };

typedef struct {
    int fd;
    char *buffer;
    GError *failure;
} Job;

struct WriteBehind {
    const char *name;
    GThreadPool *thread;
    GAsyncQueue *finished;
    Job jobs[JOBS]; /* used in turn */
    size_t next, busy;
};

static void run_job(void *item, void *data)
{
    Job *job = item;
    WriteBehind *writer = data;
    file_write_all(job->fd, job->buffer, WRITE_BEHIND_SIZE, writer->name, &job->failure);
    g_async_queue_push(writer->finished, job);
}

WriteBehind *write_behind_new(const char *name)
{
    WriteBehind *writer = g_new0(WriteBehind, 1);
    writer->name = name;
    writer->finished = g_async_queue_new();
    return writer;
}

static bool wait_for_oldest(WriteBehind *writer, GError **error)
{
    Job *job = g_async_queue_pop(writer->finished);
    writer->busy--;
    return !job->failure || fail_with(error, &job->failure);
}

bool write_behind_swap(WriteBehind *writer, int fd, char **buffer, GError **error)
{
    if (writer->busy == JOBS && !wait_for_oldest(writer, error))
        return false;
    if (!writer->thread)
        writer->thread = g_thread_pool_new(run_job, writer, 1, TRUE, NULL);
    Job *job = &writer->jobs[writer->next++ % JOBS];
    char *spare = job->buffer ? job->buffer : g_malloc(WRITE_BEHIND_SIZE);
    *job = (Job){fd, *buffer, NULL};
    *buffer = spare;
    writer->busy++;
    /* Where no thread can be started, the work is done here. */
    if (writer->thread && g_thread_pool_get_num_threads(writer->thread))
        g_thread_pool_push(writer->thread, job, NULL);
    else
        run_job(job, writer);
    return true;
}

bool write_behind_wait(WriteBehind *writer, GError **error)
{
    bool done = true;
    while (writer->busy)
        done = wait_for_oldest(writer, done ? error : NULL) && done;
    return done;
}

void write_behind_free(WriteBehind *writer)
{
    write_behind_wait(writer, NULL);
    if (writer->thread)
        g_thread_pool_free(writer->thread, FALSE, TRUE);
    for (size_t i = 0; i < JOBS; i++)
        g_free(writer->jobs[i].buffer);
    g_async_queue_unref(writer->finished);
    g_free(writer);
}
