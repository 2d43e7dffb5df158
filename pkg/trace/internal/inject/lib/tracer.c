// The library that "anetool trace -- COMMAND" injects. It swizzles the methods
// that its environment lists, and appends a line for each call to a log, which
// ../protocol.go reads. It needs only libc to build: the Objective-C runtime is
// found at run time.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#define INSERT_VARIABLE "DYLD_INSERT_LIBRARIES"
#else
#define INSERT_VARIABLE "LD_PRELOAD"
#endif

enum { protocol = 1, max_hooks = 32, max_text = 2000, model_is_result = -1 };

typedef uintptr_t word;
typedef unsigned long long number;

// Eight words is all that arm64 passes in registers. No traced method takes more.
#define PARAMETERS word w0, word w1, word w2, word w3, word w4, word w5, word w6, word w7
typedef word (*method)(PARAMETERS);

static struct hook {
	method original;
	int model, qos, error; // indices of words
} hooks[max_hooks];

static struct {
	word (*get_class)(const char *), (*selector)(const char *);
	word (*instance_method)(word, word), (*class_method)(word, word);
	const char *(*encoding)(word);
	method (*get_implementation)(word), (*set_implementation)(word, method);
	void *apple_send, *(*gnu_lookup)(word, word);
	int (*thread_id)(void *, uint64_t *);
} runtime;

// The log.

static char log_path[PATH_MAX];

static void write_log(const char *record, int length) {
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
	static int log = -1;
	static struct stat opened;
	pthread_mutex_lock(&mutex);
	// The program may have closed our descriptor, and have a file of its own under that number.
	struct stat now;
	if (fstat(log, &now) != 0 || now.st_ino != opened.st_ino || now.st_dev != opened.st_dev) {
		log = open(log_path, O_WRONLY | O_APPEND | O_CLOEXEC);
		fstat(log, &opened);
	}
	while (write(log, record, length) < 0 && errno == EINTR) continue;
	pthread_mutex_unlock(&mutex);
}

static number nanoseconds(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC_RAW, &now);
	return now.tv_sec * 1000000000ull + now.tv_nsec;
}

// Describing a call.

static word send_message(word receiver, const char *name, word argument) {
	if (!receiver) return 0;
	word selector = runtime.selector(name);
	void *callee = runtime.apple_send ? runtime.apple_send : runtime.gnu_lookup(receiver, selector);
	return ((word (*)(word, word, word))callee)(receiver, selector, argument);
}

static word ask(word object, const char *name) {
	return send_message(object, "respondsToSelector:", runtime.selector(name)) & 0xff ? send_message(object, name, 0) : 0;
}

// append_text adds a field, in which nothing can pass for a separator.
static char *append_text(char *end, word object) {
	const char *text = (const char *)send_message(send_message(object, "description", 0), "UTF8String", 0);
	*end++ = '\t';
	for (int i = 0; text && text[i] && i < max_text; i++) *end++ = text[i] == '\t' || text[i] == '\n' ? ' ' : text[i];
	return end;
}

struct call {
	int index, returned;
	word *words, result, error_before;
	number start;
};

static word stored_error(const struct call *call) {
	int index = hooks[call->index].error;
	return index >= 0 && call->words[index] ? *(word *)call->words[index] : 0;
}

static void log_call(struct call *call) {
	number duration = nanoseconds() - call->start;
	int saved_errno = errno;
	const struct hook *hook = &hooks[call->index];
	uint64_t thread = 0;
	runtime.thread_id(NULL, &thread);
	char record[256 + 3 * max_text], *end = record;
	end += snprintf(end, 200, "call\t%d\t%d\t%llu\t%llu\t%llu\t%llu\t%d\t%u", call->index, (int)getpid(), (number)thread, call->start,
		duration, (number)call->result, !call->returned, hook->qos < 0 ? 0 : (unsigned)call->words[hook->qos]);

	// A method that gives no error leaves whatever the caller had there, which may be rubbish.
	word error = stored_error(call);
	if (!call->returned || call->result & 0xff || error == call->error_before) error = 0;
	word pool = send_message(runtime.get_class("NSAutoreleasePool"), "new", 0);
	word model = hook->model == model_is_result ? call->result : call->words[hook->model];
	word name = ask(model, "hexStringIdentifier");
	end = append_text(end, name ? name : ask(ask(model, "modelURL"), "path"));
	end = append_text(end, ask(model, "key"));
	end = append_text(end, error);
	send_message(pool, "drain", 0);
	*end++ = '\n';
	write_log(record, end - record);
	errno = saved_errno;
}

// The cleanup also runs as an exception passes through.
static word run_hook(int index, word *w) {
	struct call call __attribute__((cleanup(log_call))) = {.index = index, .words = w};
	call.error_before = stored_error(&call);
	call.start = nanoseconds();
	call.result = hooks[index].original(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);
	call.returned = 1;
	return call.result;
}

#define EACH_OF_EIGHT(DO, row) DO(row, 0) DO(row, 1) DO(row, 2) DO(row, 3) DO(row, 4) DO(row, 5) DO(row, 6) DO(row, 7)
#define EACH_HOOK(DO) EACH_OF_EIGHT(DO, 0) EACH_OF_EIGHT(DO, 1) EACH_OF_EIGHT(DO, 2) EACH_OF_EIGHT(DO, 3)
#define DEFINE_HOOK(row, column) \
	static word hook_##row##column(PARAMETERS) { return run_hook(8 * row + column, (word[]){w0, w1, w2, w3, w4, w5, w6, w7}); }
#define LIST_HOOK(row, column) hook_##row##column,

EACH_HOOK(DEFINE_HOOK)
static const method replacements[max_hooks] = {EACH_HOOK(LIST_HOOK)};

// Starting.

#define FIND(field, name) (*(void **)&runtime.field = dlsym(RTLD_DEFAULT, name))

static int find_runtime(const char *framework) {
	return dlopen(framework, RTLD_NOW | RTLD_GLOBAL) && FIND(get_class, "objc_getClass") && FIND(selector, "sel_registerName") &&
		FIND(instance_method, "class_getInstanceMethod") && FIND(class_method, "class_getClassMethod") &&
		FIND(encoding, "method_getTypeEncoding") && FIND(get_implementation, "method_getImplementation") &&
		FIND(set_implementation, "method_setImplementation") && FIND(thread_id, "pthread_threadid_np") &&
		(FIND(apple_send, "objc_msgSend") || FIND(gnu_lookup, "objc_msg_lookup"));
}

// same_types passes over frame offsets and qualifiers.
static int same_types(const char *got, const char *want) {
	for (; *got; got++)
		if (!strchr("0123456789rnNoORV", *got) && *got != *want++) return 0;
	return !*want;
}

static int install(int index, int of_class, const char *class_name, const char *selector, const char *encoding) {
	word owner = runtime.get_class(class_name);
	word target = owner ? (of_class ? runtime.class_method : runtime.instance_method)(owner, runtime.selector(selector)) : 0;
	if (!target || !same_types(runtime.encoding(target), encoding)) return 0;
	hooks[index].original = runtime.get_implementation(target);
	runtime.set_implementation(target, replacements[index]);
	return 1;
}

static void install_all(const char *list, int has_runtime) {
	char class_name[64], selector[256], encoding[64], record[32];
	for (int i = 0, of_class, used; i < max_hooks; i++, list += used) {
		struct hook *hook = &hooks[i];
		if (sscanf(list, "%d %63s %255s %63s %d %d %d%n", &of_class, class_name, selector, encoding, &hook->model, &hook->qos, &hook->error, &used) != 7)
			return;
		if (!has_runtime || !install(i, of_class, class_name, selector, encoding))
			write_log(record, snprintf(record, sizeof record, "unhooked\t%d\n", i));
	}
}

// The python of a framework build, such as Homebrew's, only replaces itself with the interpreter.
static int is_launcher(void) {
	int (*executable_path)(char *, uint32_t *) = (int (*)(char *, uint32_t *))dlsym(RTLD_DEFAULT, "_NSGetExecutablePath");
	char path[PATH_MAX], resolved[PATH_MAX];
	uint32_t size = sizeof path;
	return executable_path && executable_path(path, &size) == 0 && realpath(path, resolved) &&
		strstr(resolved, ".framework/Versions/") && strstr(resolved, "/bin/python");
}

// spare_children takes this library, which is the last, off the list: dyld ends a
// program that it does not fit. The entry is edited where it lies, because
// unsetenv would move the others, past which some runtimes find their own path.
static void spare_children(void) {
	char *list = getenv(INSERT_VARIABLE);
	if (!list) return;
	char *separator = strrchr(list, ':');
	if (separator) *separator = 0;
	else *(list - strlen(INSERT_VARIABLE "=")) = '_';
}

__attribute__((constructor)) static void start(void) {
	const char *log = getenv("ANETOOL_TRACE_LOG"), *framework = getenv("ANETOOL_TRACE_FRAMEWORK");
	const char *list = getenv("ANETOOL_TRACE_HOOKS"), *children = getenv("ANETOOL_TRACE_CHILDREN");
	if (!log || !framework || !list || !children) return;
	snprintf(log_path, sizeof log_path, "%s", log);
	char record[80];
	write_log(record, snprintf(record, sizeof record, "loaded\t%d\t%d\t%llu\n", protocol, (int)getpid(), nanoseconds()));
	install_all(list, find_runtime(framework));
	if (*children != '1' && !is_launcher()) spare_children();
}
