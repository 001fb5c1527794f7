// Times parasail's semi-global routines with traceback on one centre and many
// queries. None of them is banded, and 8-bit scores would overflow.
// Usage: parasail SEQUENCES SECONDS. Prints the best seconds per pair, and whose.
#include <parasail.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { QUERIES = 32, LONGEST = 10002 };
static char sequences[QUERIES][LONGEST];

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + 1e-9 * t.tv_nsec;
}

int main(int argc, char **argv) {
  FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
  int count = 0;
  while (file && count < QUERIES && fscanf(file, "%10001s", sequences[count]) == 1) count++;
  if (count == 0) {
    fputs("usage: parasail SEQUENCES SECONDS\n", stderr);
    return 2;
  }
  const char *centre = sequences[0];
  int n = strlen(centre);
  parasail_matrix_t *matrix = parasail_matrix_create("ACGT", 5, -4);
  parasail_profile_t *profile = parasail_profile_create_16(centre, n, matrix);
  struct {
    const char *name;
    parasail_pfunction_t *profiled;
  } routines[] = {
      {"sg_trace_striped_profile_16", parasail_sg_trace_striped_profile_16},
      {"sg_trace_scan_profile_16", parasail_sg_trace_scan_profile_16},
      {"sg_trace_diag_16", NULL},
  };
  double best = 1e9;
  const char *winner = "";
  for (double deadline = now() + atof(argv[2]); best == 1e9 || now() < deadline;) {
    for (size_t r = 0; r < sizeof routines / sizeof *routines; r++) {
      double start = now();
      for (int k = 0; k < count; k++) {
        const char *query = sequences[k];
        int m = strlen(query);
        parasail_result_t *result = routines[r].profiled ? routines[r].profiled(profile, query, m, 8, 8)
                                                         : parasail_sg_trace_diag_16(centre, n, query, m, 8, 8, matrix);
        parasail_cigar_free(parasail_result_get_cigar(result, centre, n, query, m, matrix));
        parasail_result_free(result);
      }
      double each = (now() - start) / count;
      if (each < best) best = each, winner = routines[r].name;
    }
  }
  printf("%g %s\n", best, winner);
  return 0;
}
