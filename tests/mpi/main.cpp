// Every rank runs every test. A test may EXPECT but not ASSERT, which would leave the others
// waiting.
#include <gtest/gtest.h>
#include <mpi.h>

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  GTEST_FLAG_SET(brief, rank != 0);
  testing::InitGoogleTest(&argc, argv);
  const int failed = RUN_ALL_TESTS();
  MPI_Finalize();
  constexpr int skipped = 77;
  return failed == 0 && testing::UnitTest::GetInstance()->successful_test_count() == 0 ? skipped
                                                                                       : failed;
}
