/* Writes a subscription's figures as JSON, with AIR's keys. SPDX-License-Identifier: MIT */
#include "rows.h"
#include "writer.h"

#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>

/* Of the UTF-8 character that starts here, or 0 if none does. */
static int character_length(const unsigned char* text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const int length = *text < 0x80   ? 1
                       : *text < 0xc0 ? 0
                       : *text < 0xe0 ? 2
                       : *text < 0xf0 ? 3
                       : *text < 0xf8 ? 4
                                      : 0;
    uint32_t code = *text & 0x7fU >> length;
    for (int place = 1; place < length; ++place) {
        if ((text[place] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[place] & 0x3fU);
    }
    return code >= least[length] && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff) ? length : 0;
}

/* Bytes that are not UTF-8 become \xNN, as in sessions. */
static void put_text(FILE* out, const char* text)
{
    fputc('"', out);
    for (const unsigned char* letter = (const unsigned char*)text; *letter != 0;) {
        const int length = character_length(letter);
        if (length == 0)
            fprintf(out, "\\\\x%02x", *letter);
        else if (*letter < ' ' || *letter == '"' || *letter == '\\')
            fprintf(out, "\\u%04x", *letter);
        else
            fwrite(letter, 1, (size_t)length, out);
        letter += length > 0 ? length : 1;
    }
    fputc('"', out);
}

static void put_name(FILE* out, uint32_t name)
{
    if (name == 0 || name >= DWELL_NO_ROOM_FOR_NAME)
        fputs("null", out);
    else
        put_text(out, dwell_shared->names + (size_t)name * DWELL_NAME_UNIT);
}

/* These three follow another member. */
static void put_count(FILE* out, const char* key, uint64_t count)
{
    fprintf(out, ",\"%s\":%" PRIu64, key, count);
}

static void put_integer(FILE* out, const char* key, int is_known, int64_t value)
{
    fprintf(out, is_known ? ",\"%s\":%" PRId64 : ",\"%s\":null", key, value);
}

static void put_ratio(FILE* out, const char* key, double dividend, double divisor)
{
    fprintf(out, divisor > 0 ? ",\"%s\":%.15g" : ",\"%s\":null", key, divisor > 0 ? dividend / divisor : 0);
}

/* As [{"512":2},{"4096":1}]. */
static void put_classes(FILE* out, const char* key, const struct totals* totals)
{
    fprintf(out, ",\"%s\":[", key);
    for (size_t place = 0; place < totals->class_count; ++place)
        fprintf(out, "%s{\"%" PRId64 "\":%" PRIu64 "}", place > 0 ? "," : "", totals->classes[place].value,
                totals->classes[place].count);
    fputc(']', out);
}

static void put_buckets(FILE* out, const struct totals* totals, uint32_t edge_count)
{
    uint64_t counts[DWELL_MOST_EDGES + 1] = {0};
    for (size_t place = 0; place < totals->class_count; ++place)
        counts[totals->classes[place].value] = totals->classes[place].count;
    fputs(",\"buckets\":[", out);
    for (uint32_t bucket = 1; bucket < edge_count; ++bucket)
        fprintf(out, "%s%" PRIu64, bucket > 1 ? "," : "", counts[bucket]);
    fputc(']', out);
    put_count(out, "underflow_count", counts[0]);
    put_count(out, "overflow_count", counts[edge_count]);
}

static void put_bucket_shape(FILE* out, const struct watched_node* node)
{
    const int64_t* edges = node->edges;
    const uint32_t count = node->edge_count;
    if (count == 0) {
        fputs(",\"bucket_type\":\"logarithmic\"", out);
        return;
    }
    const uint64_t width = (uint64_t)edges[1] - (uint64_t)edges[0];
    int is_linear = node->base < 2 && count > 1;
    fputs(",\"bucket_edges\":[", out);
    for (uint32_t edge = 0; edge < count; ++edge) {
        fprintf(out, "%s%" PRId64, edge > 0 ? "," : "", edges[edge]);
        is_linear &= (uint64_t)edges[edge] == (uint64_t)edges[0] + edge * width;
    }
    fprintf(out, "],\"bucket_type\":\"%s\"",
            is_linear        ? "linear"
            : node->base > 1 ? "exponential"
                             : "custom");
    put_integer(out, "bucket_scale", is_linear || node->base > 1, is_linear ? (int64_t)width : node->base);
    put_count(out, "bucket_size", count - 1);
    put_integer(out, "bucket_lower_bound", 1, edges[0]);
    put_integer(out, "bucket_upper_bound", 1, (int64_t)((uint64_t)edges[count - 1] - 1));
    /* Where the bucket for 0 is, or would be: one place from the first for each power in between. */
    int64_t zero_index = 0;
    for (int64_t power = edges[0] > 0 ? edges[0] : edges[0] - (edges[0] > INT64_MIN);
         node->base > 1 && power != 0 && power != -1; power /= (int64_t)node->base)
        zero_index += power > 0 ? -1 : 1;
    put_integer(out, "bucket_zero_index", 1, zero_index);
}

/* By nearest rank. */
static void put_quantile(FILE* out, const char* key, const struct totals* totals, uint64_t per_mille)
{
    const uint64_t rank = (totals->figures.count * per_mille + 999) / 1000;
    size_t place = 0;
    for (uint64_t seen = 0; place < totals->class_count && (seen += totals->classes[place].count) < rank;)
        ++place;
    const int is_known = place < totals->class_count;
    put_integer(out, key, is_known, is_known ? totals->classes[place].value : 0);
}

/* Of the population. The root is by Newton's method, which spares programs libm. */
static double deviation_of(const struct totals* totals)
{
    const double count = (double)totals->figures.count;
    double variance = 0;
    for (size_t place = 0; place < totals->class_count; ++place) {
        const double distance = (double)totals->classes[place].value - totals->figures.real_sum / count;
        variance += distance * distance * (double)totals->classes[place].count / count;
    }
    double root = variance > 0 ? variance + 1 : 0;
    while (root > 0 && (root + variance / root) / 2 < root)
        root = (root + variance / root) / 2;
    return root;
}

static void put_latency(FILE* out, const struct totals* totals)
{
    const struct figures* figures = &totals->figures;
    put_count(out, "sample_cnt", figures->count);
    put_count(out, "unmatched", totals->classless);
    put_ratio(out, "mean", figures->real_sum, (double)figures->count);
    put_ratio(out, "stddev", deviation_of(totals), figures->count > 0);
    put_integer(out, "min", figures->count > 0, figures->min);
    put_integer(out, "max", figures->count > 0, figures->max);
    put_quantile(out, "low_qt", totals, 250);
    put_quantile(out, "median", totals, 500);
    put_quantile(out, "up_qt", totals, 750);
    put_quantile(out, "p90", totals, 900);
    put_quantile(out, "p99", totals, 990);
    put_quantile(out, "p999", totals, 999);
    if (totals->is_rounded)
        fputs(",\"rounded\":true", out);
}

static void put_totals(FILE* out, const struct subscribed_node* node, const struct row* row,
                       const struct totals* totals, uint64_t nanoseconds)
{
    const struct figures* figures = &totals->figures;
    const int is_period = totals == &row->period;
    fprintf(out, ",\"%s\":{\"num_req\":%" PRIu64, is_period ? "period" : "cumulation", figures->count);
    switch (row->key.site % 8) {
    case DWELL_TYPE_COUNT:
        put_integer(out, "count", 1, (int64_t)figures->sum);
        put_count(out, "count_plus", figures->sum - totals->minus.sum);
        put_count(out, "count_minus", 0 - totals->minus.sum);
        put_count(out, "num_req_plus", figures->count - totals->minus.count);
        put_count(out, "num_req_minus", totals->minus.count);
        put_count(out, "negative", (int64_t)figures->sum < 0);
        break;
    case DWELL_TYPE_THROUGHPUT:
        put_count(out, "bytes", figures->sum);
        put_ratio(out, "iops", (double)figures->count * 1e9, (double)nanoseconds);
        put_ratio(out, "bw", figures->real_sum * 1e9, (double)nanoseconds);
        if (is_period) {
            put_classes(out, "count", totals);
            put_count(out, "other_sizes", totals->classless);
        }
        break;
    case DWELL_TYPE_QUEUE:
        put_ratio(out, "qd_avg", figures->real_sum, (double)figures->count);
        put_integer(out, "qd_max", figures->count > 0, figures->max);
        break;
    case DWELL_TYPE_USAGE: put_count(out, "usage", figures->sum); break;
    case DWELL_TYPE_HISTOGRAM:
        if (node->watched->edge_count > 0)
            put_buckets(out, totals, node->watched->edge_count);
        else
            put_classes(out, "buckets", totals);
        put_integer(out, "minimum_value", figures->count > 0, figures->min);
        put_integer(out, "maximum_value", figures->count > 0, figures->max);
        put_ratio(out, "average_value", figures->real_sum, (double)figures->count);
        if (!is_period)
            put_integer(out, "since", 1, node->since_epoch);
        break;
    default: put_latency(out, totals);
    }
    fputc('}', out);
}

static uint32_t item_of(const struct row* row)
{
    return (uint32_t)(row->key.site >> DWELL_ITEM_SHIFT) % (1U << (DWELL_NODE_SHIFT - DWELL_ITEM_SHIFT));
}

static void put_row(FILE* out, const struct subscribed_node* node, const struct row* row, uint64_t start,
                    uint64_t end)
{
    fprintf(out, "{\"target_id\":%" PRId32 ",\"target_name\":", row->tid);
    put_text(out, row->thread_name);
    put_count(out, "index", row->key.index);
    fputs(",\"filter\":", out);
    put_name(out, item_of(row));
    if (row->key.site % 8 == DWELL_TYPE_HISTOGRAM)
        put_bucket_shape(out, node->watched);
    put_totals(out, node, row, &row->period, end - start);
    put_totals(out, node, row, &row->cumulation, end - node->since);
    fputc('}', out);
}

static int compare_rows(const void* left, const void* right)
{
    const struct key* one = &(*(const struct row* const*)left)->key;
    const struct key* other = &(*(const struct row* const*)right)->key;
    if (one->thread != other->thread)
        return one->thread < other->thread ? -1 : 1;
    if (one->index != other->index)
        return one->index < other->index ? -1 : 1;
    return (one->site > other->site) - (one->site < other->site);
}

static void put_description(FILE* out, const struct subscribed_node* node, uint64_t type_seen, int is_on)
{
    static const char* const types[8] = {
        "null",        "\"count\"", "\"performance\"", "\"queue\"", "\"utilization\"", "\"histogram\"",
        "\"latency\"", "null"};
    static const struct dwell_node undefined;
    const uint32_t place = dwell_find_node(dwell_shared, node->name);
    const struct dwell_node* shared = place != 0 ? &dwell_shared->nodes[place - 1] : &undefined;
    put_name(out, node->name);
    fprintf(out, ":{\"type\":%s,\"build\":%s,\"run\":%s,\"group\":",
            types[type_seen != 0 ? type_seen : shared->type],
            shared->type == 0 || shared->is_built ? "true" : "false", is_on ? "true" : "false");
    put_name(out, shared->group);
    put_integer(out, "node_id", shared->type != 0, shared->position);
    put_count(out, "lost", node->lost);
}

/* Returns 0 if there is no memory. */
static int put_node(FILE* out, const struct subscribed_node* node, uint64_t start, uint64_t end)
{
    const struct row** rows = (const struct row**)calloc(node->rows.count + 1, sizeof(void*));
    if (rows == NULL)
        return 0;
    const int is_on = (switches_of(node->name) & DWELL_NODE_OFF) == 0;
    int is_listed = is_on;
    size_t count = 0;
    for (size_t place = 0; place < node->rows.capacity; ++place) {
        const struct row* row = map_at(&node->rows, place);
        if (row != NULL) {
            rows[count++] = row;
            /* A stopped node has no rows, once its last calls have been reported. */
            is_listed |= row->period.figures.count > 0 || row->period.classless > 0;
        }
    }
    qsort((void*)rows, count, sizeof(void*), compare_rows);

    put_description(out, node, count > 0 ? rows[0]->key.site % 8 : 0, is_on);
    put_count(out, "duration_ns", end - start);
    /* Whole requests stand apart, or code that adds up a node's rows would count them twice. */
    for (int is_whole = 0; is_whole < 2; ++is_whole) {
        const char* separator = "";
        fputs(is_whole ? ",\"requests\":[" : ",\"objs\":[", out);
        for (size_t place = 0; is_listed && place < count; ++place) {
            if ((item_of(rows[place]) == 0) != is_whole)
                continue;
            fputs(separator, out);
            put_row(out, node, rows[place], start, end);
            separator = ",";
        }
        fputc(']', out);
    }
    fputc('}', out);
    free((void*)rows);
    return 1;
}

char* dwell_report(const struct subscribed_node* nodes, size_t node_count, uint32_t period_ms, uint64_t start,
                   uint64_t end)
{
    char* text = NULL;
    size_t size = 0;
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (plain == (locale_t)0)
        return NULL;
    const locale_t before = uselocale(plain);
    FILE* out = open_memstream(&text, &size);
    int is_complete = out != NULL;
    if (out != NULL) {
        fprintf(out, "{\"timestamp\":%" PRId64, (int64_t)time(NULL));
        put_ratio(out, "interval", period_ms, 1000);
        for (size_t node = 0; node < node_count; ++node) {
            fputc(',', out);
            is_complete &= put_node(out, &nodes[node], start, end);
        }
        fputc('}', out);
        is_complete &= !ferror(out);
        is_complete &= fclose(out) == 0;
    }
    uselocale(before);
    freelocale(plain);
    if (is_complete)
        return text;
    free(text);
    return NULL;
}
